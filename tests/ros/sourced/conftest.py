from contextlib import ExitStack
from itertools import count

import pytest

from jigsaw_bringup.ros.client import JigsawClient
from jigsaw_core.ros.discovery import discovery_environment
from support.networks import private_network

DOMAINS = count(1)


@pytest.fixture(scope="module", autouse=True)
def network():
    with ExitStack() as stack:
        try:
            stack.enter_context(private_network())
        except PermissionError:
            pytest.skip("nodes run only in a private network; run the tests under `unshare --map-root-user`")
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in discovery_environment("localhost").items():
            environment.setenv(name, value)
        # These networks share /dev/shm, as real computers do not.
        environment.setenv("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
        # DDS keeps a domain's sockets in the network where this process first used it.
        environment.setenv("ROS_DOMAIN_ID", str(next(DOMAINS)))
        yield


@pytest.fixture
def client():
    with JigsawClient() as client:
        yield client
