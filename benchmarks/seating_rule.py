"""How far off a piece may come down and still seat: by the mock's rule, and in MuJoCo's rigid-body physics.

pip install mujoco; python benchmarks/seating_rule.py

A stiff cup presses one piece down beside a neighbour that lies free on the table. The rounding of the top
edges, the friction and the force are assumed, so this checks the rule's form and scale, and no real puzzle.
"""

from collections.abc import Callable

import mujoco
import numpy as np

from jigsaw_core.contacts import find_contacts
from jigsaw_core.geometry import Points, Pose, outward_normals, resample
from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.mock.roughness import roughness_of
from jigsaw_sim.mock.seams import draw_seams
from jigsaw_sim.puzzles.cutter import GAP, cut_puzzle
from measure import print_table

# Millimetres, grams and seconds, so forces are micronewtons.
THICKNESS, WALL, KERF = 1.9, 0.8, 0.1
ROUNDING = (GAP - KERF) / 2  # so the top faces are as far apart as on a real puzzle
MASS, FRICTION, FORCE, SPEED = 0.7, 0.3, 2e6, 40.0
SEGMENTS = 48  # of the shared side, each a convex prism
SEEDS = range(5)


def rim(name: str, side: Points) -> tuple[str, str]:
    """Return the meshes and the geoms of a wall along one side, with its top edge bevelled."""
    points = resample(side, SEGMENTS + 1)
    inward = -outward_normals(points)
    profile = (0, 0), (0, THICKNESS - 2 * ROUNDING), (ROUNDING, THICKNESS), (WALL, THICKNESS), (WALL, 0)
    meshes = geoms = ""
    for at in range(SEGMENTS):
        corners = [(points[end] + depth * inward[end], z) for end in (at, at + 1) for depth, z in profile]
        vertices = " ".join(f"{xy.real} {xy.imag} {z}" for xy, z in corners)
        meshes += f'<mesh name="{name}{at}" vertex="{vertices}"/>'
        geoms += f'<geom type="mesh" mesh="{name}{at}" contype="2" conaffinity="2" mass="0"/>'
    return meshes, geoms


def build_model(lying: Points, held: Points, centre: complex) -> mujoco.MjModel:
    (meshes, geoms), (held_meshes, held_geoms) = rim("a", lying), rim("b", held)
    return mujoco.MjModel.from_xml_string(f"""
    <mujoco>
      <option timestep="5e-5" integrator="implicitfast" cone="elliptic" gravity="0 0 -9810"/>
      <default><geom friction="{FRICTION}" solref="1e-4 1" solimp="0.99 0.999 0.01"/></default>
      <asset>{meshes}{held_meshes}</asset>
      <worldbody>
        <body>
          <joint type="slide" axis="1 0 0" frictionloss="{FRICTION * MASS * 9810}" damping="100"/>
          <joint type="slide" axis="0 1 0" frictionloss="{FRICTION * MASS * 9810}" damping="100"/>
          <joint axis="0 0 1" pos="{centre.real} {centre.imag} 0"
                 frictionloss="{FRICTION * MASS * 98100}" damping="1e4"/>
          <inertial pos="{centre.real} {centre.imag} 1" mass="{MASS}" diaginertia="34 34 67"/>
          {geoms}
        </body>
        <body name="held">
          <joint type="slide" axis="0 0 1" range="0 9" damping="{FORCE / SPEED}" solreflimit="1e-4 1"/>
          <inertial pos="0 0 1" mass="{MASS}" diaginertia="34 34 67"/>
          {held_geoms}
        </body>
      </worldbody>
    </mujoco>""")


def press(model: mujoco.MjModel, offset: complex) -> float:
    """Return how high the piece ends."""
    model.body("held").pos[:2] = offset.real, offset.imag
    data = mujoco.MjData(model)
    data.qpos[3], data.qfrc_applied[3] = THICKNESS + 0.02, -FORCE
    mujoco.mj_step(model, data, round(1.5 * THICKNESS / SPEED / model.opt.timestep))
    return float(data.qpos[3])


def farthest(seats: Callable[[complex], bool], direction: complex) -> float:
    """Return the mean, over both senses of a direction, of the largest offset that seats, by bisection."""
    limits = []
    for sense in (1, -1):
        low, high = 0.0, 1.0
        for _ in range(5):
            middle = (low + high) / 2
            low, high = (middle, high) if seats(sense * middle * direction) else (low, middle)
        limits.append(low)
    return float(np.mean(limits))


def compare(seed: int) -> dict[str, object]:
    puzzle = cut_puzzle(1, 2, seed, gap=KERF)
    model = build_model(puzzle.sides[0, 1], puzzle.sides[1, 3], complex(puzzle.centres[0]))
    roughness, dice = roughness_of(MockSettings(seed=seed)), np.random.default_rng(seed)
    (seam,), _ = draw_seams(find_contacts(puzzle.outlines), roughness, dice)
    rules = {
        "mock": lambda offset: seam.misfit(Pose(offset)) <= 1,
        "MuJoCo": lambda offset: press(model, offset) < 0.05 * THICKNESS,
    }
    row = {
        f"{name}, {way}": farthest(seats, seam.direction * turn)
        for name, seats in rules.items()
        for way, turn in (("along", 1), ("across", 1j))
    }
    return {"seed": seed, **row}


if __name__ == "__main__":
    print_table(map(compare, SEEDS))
