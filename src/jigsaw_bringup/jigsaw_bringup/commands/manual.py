"""`jigsaw manual`: work a machine step by step."""

import math
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from jigsaw_bringup.bench import open_bench
from jigsaw_bringup.console import stop_on_signal
from jigsaw_bringup.terminal import PATH, machine_option
from jigsaw_core.errors import Cancelled, InputError, JigsawError
from jigsaw_job.selfcheck.bench import Bench

NEGATIVE_NUMBERS = {"ignore_unknown_options": True}


@click.command(context_settings=NEGATIVE_NUMBERS)
@machine_option
@click.argument("words", nargs=-1, metavar="[STEP]...")
def manual(machine_file: Path, words: tuple[str, ...]) -> None:
    """Home, jog, switch the vacuum or take a photo. With no steps, read them from a prompt.

    A controller's position is not trusted between commands, so moves must follow `home` in the same one.

    \b
    home             lift the head, then home every axis
    jog x|y|z MM     move by so much; a sideways move lifts the head first
    goto X Y         lift the head and move there
    turn DEGREES     lift the head and turn the cup to this anticlockwise angle
    vacuum on|off
    photo FILE       save a photo
    where            show the position and the cup's lift
    """
    with open_bench(machine_file) as bench:
        if words:
            _run_steps(bench, words)
        else:
            _prompt(bench)
        # A head that was left low stays there, as when finding the table.
        if (
            bench.machine.controller.blind_lift
            and bench.homed
            and bench.head.z > bench.machine.heights.travel
        ):
            with stop_on_signal(bench.stop):
                bench.park()


def _run_steps(bench: Bench, words: Sequence[str]) -> None:
    """Check every step before running the first."""
    try:
        with (
            _steps.make_context("jigsaw manual", list(words), obj=bench) as context,
            stop_on_signal(bench.stop),
        ):
            _steps.invoke(context)
    except click.UsageError as error:
        raise InputError(f"{' '.join(error.format_message().split())} See `jigsaw manual --help`.") from error


def _prompt(bench: Bench) -> None:
    """At a terminal, a failed step leaves the prompt open. In a script it ends the command."""
    interactive = sys.stdin.isatty()
    while True:
        try:
            words = _split(input("jigsaw> " if interactive else ""))
            if words in (["quit"], ["exit"]):
                return
            if words:
                _run_steps(bench, words)
        except EOFError:
            return
        except JigsawError as error:
            if not interactive or isinstance(error, Cancelled):
                raise
            click.echo(error, err=True)


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError as error:
        raise InputError(f"cannot read {line!r}: {error}") from error


@click.group(chain=True, context_settings={"help_option_names": []})
def _steps() -> None:
    pass


@_steps.command()
@click.pass_obj
def home(bench: Bench) -> None:
    if not isinstance(bench.stop.cause, Cancelled):
        bench.stop.release()  # at the prompt, this is how a person goes on after a fault
    bench.head.home()
    _show_position(bench)


@_steps.command()
@click.argument("axis", type=click.Choice(["x", "y", "z"], case_sensitive=False))
@click.argument("mm", type=float)
@click.pass_obj
def jog(bench: Bench, axis: str, mm: float) -> None:
    head = bench.head
    if axis == "z":
        head.move_z(head.z + mm)
    else:
        head.travel(head.xy + (mm if axis == "x" else mm * 1j), head.z)
    _show_position(bench)


@_steps.command(context_settings=NEGATIVE_NUMBERS)
@click.argument("x", type=float)
@click.argument("y", type=float)
@click.pass_obj
def goto(bench: Bench, x: float, y: float) -> None:
    bench.head.travel(complex(x, y))
    _show_position(bench)


@_steps.command(context_settings=NEGATIVE_NUMBERS)
@click.argument("degrees", type=float)
@click.pass_obj
def turn(bench: Bench, degrees: float) -> None:
    if not abs(degrees) <= 180:
        raise InputError("turn takes an angle from -180 to 180 degrees")
    bench.head.travel(bench.head.xy, angle=math.radians(degrees))
    _show_position(bench)


@_steps.command()
@click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False))
@click.pass_obj
def vacuum(bench: Bench, state: str) -> None:
    bench.devices.gripper.set_vacuum(state == "on")
    click.echo(f"vacuum {state}")


@_steps.command()
@click.argument("file", type=PATH)
@click.pass_obj
def photo(bench: Bench, file: Path) -> None:
    data = bench.capture()
    try:
        with file.open("xb") as new_file:
            new_file.write(data)
    except OSError as error:
        raise InputError(f"cannot create {file}: {error.strerror}") from error
    click.echo(f"saved {file}")


@_steps.command()
@click.pass_obj
def where(bench: Bench) -> None:
    lift = bench.devices.gripper.cup_lift()
    _show_position(bench, f"  cup lift {lift:.2f} mm")


def _show_position(bench: Bench, more: str = "") -> None:
    xy, z, degrees = bench.head.xy, bench.head.z, math.degrees(bench.head.angle)
    click.echo(f"x {xy.real:.2f}  y {xy.imag:.2f}  z {z:.2f}  angle {degrees:.1f}°{more}")
