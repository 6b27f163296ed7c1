# A desktop gantry on grblHAL or FluidNC: a fourth axis turns the cup, a switch on the cup's spring is wired as
# the probe, the vacuum is on the flood coolant output, and a USB camera rides on the head.
# Copy this file and edit the copy. Lengths are millimetres and times seconds. x and y are where the cup's
# axis is, from the front left corner; z is the free-hanging cup's height above the table.

travel:                        # no move goes outside this
  x: [0, 900]
  y: [0, 600]
  z: [-3, 80]                  # the top is where homing ends

staging:                       # where the loose pieces lie
  x: [20, 500]
  y: [70, 580]

assembly:                      # where the puzzle is built
  x: [520, 880]
  y: [70, 580]

heights:
  photo: 80
  travel: 8                    # carries a piece clear of the others
  hop: 4                       # between tries at seating a piece
  press: 0.3                   # for picking and placing

piece_size: 45                 # the largest piece, from tab tip to tab tip
piece_thickness: 1.9
camera_offset: [0, 50]         # the middle of a photo from the cup, by ruler, to 3 mm
calibration: grbl-calibration.yaml  # beside this file; `jigsaw calibrate machine` measures it

speeds:                        # for planning only: copy them from the board's $110 to $122
  xy_speed: 150
  xy_acceleration: 500
  z_speed: 40
  z_acceleration: 300
  vacuum_dwell: 0.8            # for the cup to seal

controller:
  driver: grbl
  grbl:
    port: /dev/serial/by-id/YOUR-BOARD  # or a USB id, as usb:0483:5740
    origin: [-901, -601, -81]  # machine coordinates (MPos) of x = 0 and y = 0, with the cup touching the table
    turn_axis: a               # none for a three-axis board, which can scan and solve but not assemble
    turn_units_per_degree: 1   # -1 if the axis counts clockwise, seen from above
    vacuum: flood              # flood (M8), mist (M7), or digital (M64, with vacuum_pin)
    probe_trip: 0.3            # how far the cup is pushed up when its switch closes

camera:
  driver: usb
  settle: 0.25                 # for the head to stop shaking
  usb:
    device: /dev/v4l/by-id/YOUR-CAMERA
    size: [2592, 1944]
    exposure: 100              # in steps of 0.1 ms
    focus: 0                   # in the camera's own steps; `jigsaw check` measures the blur

mock:                          # for `jigsaw emulate` only
  lens_height: 300
