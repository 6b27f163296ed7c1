"""One page for puzzlers and operators: as `report.html`, and served by `jigsaw serve`."""
