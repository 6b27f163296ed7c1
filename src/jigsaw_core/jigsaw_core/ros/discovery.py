"""Confining DDS to this computer by default, since anyone who reaches the nodes can move the gantry."""

import ctypes
import os
import socket
import struct
from pathlib import Path

import psutil

DISCOVERY_VARIABLE = "JIGSAW_DISCOVERY"

_FOLDER = Path(__file__).parent
_SO_ATTACH_FILTER = 26
# Classic BPF: load the device's hardware type, and keep the packet only if that is ARPHRD_LOOPBACK.
_LOOPBACK_ONLY = ((0x20, 0, 0, 0xFFFFF01C), (0x15, 0, 1, 772), (0x06, 0, 0, 0xFFFFFFFF), (0x06, 0, 0, 0))


def chosen_discovery() -> str:
    """Sourcing ROS sets its own variable to SUBNET, so that one cannot show what the user chose."""
    return "subnet" if os.environ.get(DISCOVERY_VARIABLE, "").lower() == "subnet" else "localhost"


def discovery_environment(discovery: str) -> dict[str, str]:
    """ROS's own LOCALHOST range still listens on every interface, so each DDS is bound to loopback itself."""
    if discovery == "subnet":
        return {DISCOVERY_VARIABLE: discovery, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    return {
        DISCOVERY_VARIABLE: discovery,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_STATIC_PEERS": "",
        "ROS_LOCALHOST_ONLY": "",
        "ROS_DISCOVERY_SERVER": "",
        "CYCLONEDDS_URI": str(_FOLDER / "loopback-cyclonedds.xml"),
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(_FOLDER / "loopback-fastdds.xml"),
    }


def own_environment() -> dict[str, str]:
    """Our own nodes must also answer this computer's other programs, such as `ros2 service call`.

    On Cyclone DDS those go by the network interface's address, so that interface is added, and
    `drop_outside_packets` keeps other computers out.
    """
    environment, interfaces = discovery_environment(chosen_discovery()), psutil.net_if_stats()
    on_a_network = any(
        each.family == socket.AF_INET and not each.address.startswith("127.") and interfaces[name].isup
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in interfaces
    )
    if on_a_network and chosen_discovery() == "localhost":
        interface = '<NetworkInterface autodetermine="true" priority="-1"/>'
        environment["CYCLONEDDS_URI"] += f",<General><Interfaces>{interface}</Interfaces></General>"
    return environment


def drop_outside_packets() -> None:
    """Unless discovery is `subnet`, have the kernel drop other computers' packets to our UDP sockets."""
    if chosen_discovery() != "localhost":
        return
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in _LOOPBACK_ONLY))
    option = struct.pack("HP", len(_LOOPBACK_ONLY), ctypes.addressof(program))
    for connection in psutil.net_connections("udp"):
        if connection.pid == os.getpid():
            with socket.fromfd(connection.fd, connection.family, connection.type) as copy:
                copy.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, option)
