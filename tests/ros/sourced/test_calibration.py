from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import CameraInfo

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_core.area import Area
from jigsaw_core.machine import load_machine, save_machine
from support.launches import diagnoses, launched, listen
from support.waiting import wait_for


def test_an_uncalibrated_machine_is_calibrated_and_then_assembles(tmp_path, client):
    shipped = load_machine(SHIPPED_MACHINES["mock"])
    machine = replace(
        shipped,
        calibration=tmp_path / "calibration.yaml",
        staging=Area((300, 700), (1300, 1700)),  # small areas are quick to map
        assembly=Area((300, 600), (1000, 1270)),
        mock=replace(shipped.mock, grid=(2, 2)),
    )
    save_machine(machine, tmp_path / "machine.yaml")
    reports = listen(client.node, DiagnosticArray, "/diagnostics", 20)
    camera_info = listen(client.node, CameraInfo, "camera/camera_info")
    with launched(tmp_path, "calibrate.launch.py", machine="machine.yaml", autostart="false"):
        wait_for(
            lambda: DiagnosticStatus.ERROR in [each.level for each in diagnoses(reports, "/calibration")]
        )
        assert not camera_info
        residuals = client.calibrate().residuals
        assert residuals and all(0 < each.value <= each.limit < 0.5e-3 for each in residuals)
        assert wait_for(camera_info.copy)[0].width > 0
        assert client.run_job().complete
