"""The rectangle that a mosaic must fit."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from jigsaw_core.solution import Grid
from jigsaw_solver.grid.assembly import extent
from jigsaw_solver.grid.mosaic import Mosaic, cells_of


@dataclass(frozen=True)
class Frame:
    """A frame of one of several shapes, free to slide for as long as it covers the cells `low` to `high`."""

    shapes: tuple[Grid, ...]
    low: complex = complex(np.inf, np.inf)
    high: complex = -complex(np.inf, np.inf)

    def covering(self, cells: Collection[complex]) -> "Frame":
        xs, ys = [cell.real for cell in cells], [cell.imag for cell in cells]
        low = complex(min(self.low.real, *xs), min(self.low.imag, *ys))
        return Frame(self.shapes, low, complex(max(self.high.real, *xs), max(self.high.imag, *ys)))

    def admits(self, cell: complex) -> bool:
        width = max(self.high.real, cell.real) - min(self.low.real, cell.real)
        height = max(self.high.imag, cell.imag) - min(self.low.imag, cell.imag)
        return any(height < rows and width < cols for rows, cols in self.shapes)

    def trim(self, mosaic: Mosaic) -> Mosaic:
        """Keep what lies inside the frame, once it has slid to where it holds the most tiles.

        The frame must be wholly free or wholly fixed.
        """
        box = self.covering(mosaic)
        if box.admits(box.low):
            return mosaic
        if self.low != Frame.low:
            return {cell: top for cell, top in mosaic.items() if self.admits(cell)}
        origin, rows, cols = extent(mosaic)
        offsets = np.array(list(mosaic)) - origin
        filled = np.zeros((rows + 1, cols + 1), np.intp)
        filled[1 - offsets.imag.astype(int), 1 + offsets.real.astype(int)] = 1
        sums = filled.cumsum(axis=0).cumsum(axis=1)

        def fullest(height: int, width: int) -> Mosaic:
            bands = sums[height:] - sums[:-height]
            counts = bands[:, width:] - bands[:, :-width]
            row, col = divmod(int(counts.argmax()), counts.shape[1])
            inside = cells_of((height, width), origin + complex(col, -row))
            return {cell: mosaic[cell] for cell in inside if cell in mosaic}

        return max((fullest(min(height, rows), min(width, cols)) for height, width in self.shapes), key=len)


def frame_for(grid: Grid | None, tile_count: int, upright: bool) -> Frame:
    """Return the grid, either way round if tiles may be turned, or every rectangle of that many tiles."""
    if grid is not None:
        return Frame((grid,) if upright or grid[0] == grid[1] else (grid, (grid[1], grid[0])))
    shapes = [(rows, tile_count // rows) for rows in range(1, tile_count + 1) if tile_count % rows == 0]
    return Frame(tuple(sorted(shapes, key=sum)))
