FROM ros:jazzy-ros-base

WORKDIR /workspace

# The manifests come first, so that a change to the code does not reinstall the dependencies.
COPY src/jigsaw_bringup/package.xml src/jigsaw_bringup/
COPY src/jigsaw_core/package.xml src/jigsaw_core/
COPY src/jigsaw_job/package.xml src/jigsaw_job/
COPY src/jigsaw_motion/package.xml src/jigsaw_motion/
COPY src/jigsaw_msgs/package.xml src/jigsaw_msgs/
COPY src/jigsaw_sim/package.xml src/jigsaw_sim/
COPY src/jigsaw_solver/package.xml src/jigsaw_solver/
COPY src/jigsaw_vision/package.xml src/jigsaw_vision/
COPY src/jigsaw_web/package.xml src/jigsaw_web/

# adb has no rosdep key. Ubuntu and ROS keep only a package's newest version, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends adb ros-jazzy-rmw-cyclonedds-cpp \
    && rosdep update --rosdistro jazzy \
    && rosdep install --yes --from-paths src --ignore-src --rosdistro jazzy \
    && rm -rf /var/lib/apt/lists/*
ENV RMW_IMPLEMENTATION=rmw_cyclonedds_cpp

COPY src src
COPY examples examples
COPY tests tests
# hadolint ignore=SC1091
RUN . /opt/ros/jazzy/setup.sh && colcon build

COPY docker/entrypoint.sh /entrypoint.sh
ENTRYPOINT ["/entrypoint.sh"]
CMD ["ros2", "launch", "jigsaw_bringup", "solve.launch.py"]
