# A 3D printer's frame on Marlin 2, with its firmware unchanged: the extruder's motor turns the cup, the
# part-cooling fan's output switches the vacuum, and the cup's switch is on the filament sensor's input.
# `jigsaw init` writes such a file for your own machine. Lengths are millimetres and times seconds. x and y
# are where the cup's axis is, from the front left corner; z is the free-hanging cup's height above the table.

travel:                        # no move goes outside this
  x: [0, 400]
  y: [0, 400]
  z: [-3, 200]

staging:                       # where the loose pieces lie
  x: [10, 390]
  y: [190, 390]

assembly:                      # where the puzzle is built
  x: [10, 390]
  y: [10, 185]

heights:
  photo: 80
  travel: 8                    # carries a piece clear of the others
  hop: 4                       # between tries at seating a piece
  press: 0.3                   # for picking and placing

piece_size: 45                 # the largest piece, from tab tip to tab tip
piece_thickness: 1.9
camera_offset: [-35, 25]       # the middle of a photo from the cup, to 3 mm
calibration: marlin-calibration.yaml  # beside this file; `jigsaw calibrate machine` measures it

speeds:                        # for planning only: copy them from the answer to M503
  xy_speed: 150
  xy_acceleration: 500
  z_speed: 10
  z_acceleration: 100
  vacuum_dwell: 0.8            # for the cup to seal

controller:
  driver: marlin
  marlin:
    port: /dev/serial/by-id/YOUR-BOARD
    baud: 115200
    origin: [0, 0, 3]          # machine coordinates of x = 0 and y = 0, with the cup touching the table
    turn_axis: e               # or a, b or c; none can scan and solve but not assemble
    turn_units_per_degree: 0.0955795  # 3200 steps a turn at 93 steps a millimetre; negative if clockwise
    vacuum_on: [M106 S255]
    vacuum_off: [M107]
    seat_switch: filament      # as M119 names it; `not filament` if it reads reversed, or none
    feed: 9000                 # mm/min
    homing_lift: 10            # the head rises so far before it homes

camera:
  driver: usb
  usb:
    device: /dev/v4l/by-id/YOUR-CAMERA
    size: [2592, 1944]
    exposure: 140              # in steps of 0.1 ms
    focus: 60                  # in the camera's own steps

mock:                          # for `jigsaw emulate` only
  lens_height: 200
