# Copy this file, and launch with params_file:=FILE. What it sets overrides the launch arguments.

/**:
  ros__parameters:
    # These describe the whole robot, so they reach every node, whichever node's section holds them.
    # use_mock_hardware: false
    # machine: my-machine.yaml
    # autostart: false             # wait for goals
    # solver: my_package/my_solver # also piece_finder, camera, gantry and gripper
    # tf_prefix: left_
    # use_sim_time: true
    diagnostic_updater:
      period: 1.0

/**/gantry:
  ros__parameters:
    joint_state_rate: 20.0

/**/gripper:
  ros__parameters:
    joint_state_rate: 20.0

/**/piece_finder:
  ros__parameters:
    detections_width: 800
