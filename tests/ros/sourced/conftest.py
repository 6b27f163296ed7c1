import os
from contextlib import ExitStack
from itertools import count

import pytest

from jigsaw_bringup.ros.client import JigsawClient
from support.networks import private_network

# Fast DDS shares memory between networks, so tests that run side by side keep to different domains.
DOMAINS = (1 + (os.getpid() + number) % 100 for number in count())


@pytest.fixture(scope="module", autouse=True)
def network():
    with ExitStack() as stack:
        try:
            stack.enter_context(private_network())
        except PermissionError:
            pytest.skip("nodes run only in a private network; run the tests under `unshare --map-root-user`")
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        environment.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        # DDS keeps a domain's sockets in the network where this process first used it.
        environment.setenv("ROS_DOMAIN_ID", str(next(DOMAINS)))
        yield


@pytest.fixture
def client():
    with JigsawClient() as client:
        yield client
