from jigsaw_core.area import Area
from jigsaw_core.pieces import Findings, Reject
from jigsaw_vision.table.strays import without_edge_artefacts


def test_a_cut_off_shape_is_dropped_only_where_another_photo_had_a_good_view():
    outline, own = Area((140, 155), (50, 70)).corners, Area((0, 155), (0, 116))
    found = Findings(
        (), "mm", rejects=tuple(Reject("a", outline, outline, "", k) for k in ("cut off", "unclear"))
    )

    def kinds(*frames):
        return [reject.kind for reject in without_edge_artefacts(found, frames, 45).rejects]

    assert kinds(own) == kinds(own, Area((130, 285), (0, 116))) == ["cut off", "unclear"]
    assert kinds(own, Area((70, 225), (0, 116))) == ["unclear"]
