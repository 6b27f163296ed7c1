"""Who can reach the nodes. Anyone who can may move the gantry, so by default only this computer does."""

import os
from pathlib import Path

DISCOVERY_VARIABLE = "JIGSAW_DISCOVERY"

_FOLDER = Path(__file__).parent


def chosen_discovery() -> str:
    """Sourcing ROS sets its own variable to SUBNET, so that one cannot show what the user chose."""
    return "subnet" if os.environ.get(DISCOVERY_VARIABLE, "").lower() == "subnet" else "localhost"


def discovery_environment(discovery: str) -> dict[str, str]:
    """ROS's own LOCALHOST range still listens on every interface, so each DDS is bound to loopback itself."""
    if discovery == "subnet":
        return {DISCOVERY_VARIABLE: discovery, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    fast_dds = str(_FOLDER / "loopback-fastdds.xml")
    return {
        DISCOVERY_VARIABLE: discovery,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_STATIC_PEERS": "",
        "ROS_LOCALHOST_ONLY": "",
        "ROS_DISCOVERY_SERVER": "",
        "CYCLONEDDS_URI": str(_FOLDER / "loopback-cyclonedds.xml"),
        "FASTRTPS_DEFAULT_PROFILES_FILE": fast_dds,
    }
