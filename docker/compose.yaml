# Run one service at a time: docker compose -f docker/compose.yaml run --rm mock
name: jigsaw

x-robot: &robot
  image: jigsaw-robot
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  # SIGINT stops the machine as Ctrl-C does. A ClearCore needs time to end its move.
  stop_signal: SIGINT
  stop_grace_period: 200s
  volumes:
    - ../out:/workspace/out

services:
  mock:
    <<: *robot
    network_mode: none

  rviz:
    <<: *robot
    network_mode: none
    command: ros2 launch jigsaw_bringup solve.launch.py launch_rviz:=true
    environment:
      DISPLAY: ${DISPLAY:-:0}
    volumes:
      - ../out:/workspace/out
      - /tmp/.X11-unix:/tmp/.X11-unix:ro

  hardware:
    <<: *robot
    command: ros2 launch jigsaw_bringup solve.launch.py use_mock_hardware:=false machine:=/machine/machine.yaml
    # Keep the devices that your machine file names. A phone over adb needs /dev/bus/usb instead of a video device.
    devices:
      - ${GANTRY_PORT:-/dev/ttyACM0}
      - ${GRIPPER_PORT:-/dev/ttyACM1}
      - ${CAMERA_DEVICE:-/dev/video0}
    volumes:
      - ../out:/workspace/out
      - ${MACHINE_FOLDER:-../machine}:/machine

  test:
    <<: *robot
    network_mode: none
    command: colcon test --return-code-on-test-failure --event-handlers console_direct+
    # Each test runs in a network namespace of its own.
    cap_add: [NET_ADMIN, SYS_ADMIN]
