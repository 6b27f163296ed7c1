name: ROS 2 Jazzy

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: ros:jazzy-ros-base
      # Each test runs in a network namespace of its own.
      options: --cap-add NET_ADMIN --cap-add SYS_ADMIN
    strategy:
      matrix:
        include:
          - {rmw: rmw_fastrtps_cpp, build-options: ""}
          - {rmw: rmw_cyclonedds_cpp, build-options: "--symlink-install"}
    defaults:
      run:
        shell: bash
    env:
      RMW_IMPLEMENTATION: ${{ matrix.rmw }}
    steps:
      - uses: actions/checkout@v4
      - name: Install dependencies
        run: |
          apt-get update
          apt-get install --yes ros-jazzy-rmw-cyclonedds-cpp
          rosdep update --rosdistro jazzy
          rosdep install --yes --from-paths src --ignore-src --rosdistro jazzy
      - name: Build and test
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build ${{ matrix.build-options }}
          colcon test --return-code-on-test-failure --event-handlers console_direct+
