"""How the three GRBL firmwares differ on the wire."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Dialect:
    banner: str
    build_info: tuple[str, ...]
    settings: dict[str, str]
    axes: int = 4
    longest_line: int = 80
    outputs: tuple[int, ...] = (3, 5, 7, 8, 9, 62, 63, 64, 65)  # the M codes that it has
    restarts_on_open: bool = False
    mute_when_tripped: bool = False  # after a limit alarm, until reset
    repeats_errors: bool = False  # for later G-code, until an empty line or a `$` command
    homing_cuts_coolant: bool = False
    outputs_wait_for_next_move: bool = False  # M62 and M63
    homes_single_axes: bool = False
    homing_alarm: int | None = None  # pushed after the banner while unhomed


DIALECTS = {
    "grbl": Dialect(
        banner="Grbl 1.1h ['$' for help]",
        build_info=("[VER:1.1h.20190830:]", "[OPT:V,15,128]"),
        settings={"1": "255", "10": "1", "13": "0", "22": "1"},
        axes=3,
        outputs=(3, 5, 8, 9),
        restarts_on_open=True,
        mute_when_tripped=True,
    ),
    "grblhal": Dialect(
        banner="GrblHAL 1.1f ['$' or '$HELP' for help]",
        build_info=("[VER:1.1f.20260817:]", "[OPT:VNM+,100,1024,4,0]", "[AXS:4:XYZA]", "[FIRMWARE:grblHAL]"),
        settings={"1": "255", "10": "511", "13": "0", "22": "5", "44": "4", "45": "3", "46": "8"}
        | {"20": "1", "21": "0", "133": "0.000", "376": "0"},
        longest_line=256,
        repeats_errors=True,
        homing_cuts_coolant=True,
        outputs_wait_for_next_move=True,
        homing_alarm=11,
    ),
    "fluidnc": Dialect(
        banner="Grbl 3.7 [FluidNC v3.7.8 (noradio) '$' for help]",
        build_info=("[VER:3.7 FluidNC v3.7.8:]", "[OPT:PHS]"),
        settings={"10": "1", "22": "1"},
        homes_single_axes=True,
        homing_alarm=14,
    ),
}
