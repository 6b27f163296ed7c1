# A 3D printer's frame on Klipper, whose host program runs on this computer. The manual's page on controllers
# gives the sections that its printer.cfg needs.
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
camera_offset: [0, -45]        # the middle of a photo from the cup, to 3 mm
calibration: klipper-calibration.yaml  # beside this file; `jigsaw calibrate machine` measures it

speeds:                        # for planning only: copy them from [printer]
  xy_speed: 150
  xy_acceleration: 500
  z_speed: 15
  z_acceleration: 100
  vacuum_dwell: 0.8            # for the cup to seal

controller:
  driver: klipper
  klipper:
    port: /home/YOU/printer_data/comms/klippy.serial      # the path after the host program's -I
    api_socket: /home/YOU/printer_data/comms/klippy.sock  # and after its -a
    origin: [0, 0, 3]          # machine coordinates of x = 0 and y = 0, with the cup touching the table
    turn_axis: cup             # a [manual_stepper]; none can scan and solve but not assemble
    turn_units_per_degree: 1   # its rotation_distance over 360; negative if clockwise
    vacuum_on: [SET_PIN PIN=vacuum VALUE=1]
    vacuum_off: [SET_PIN PIN=vacuum VALUE=0]
    seat_switch: seat          # a [gcode_button], or none
    feed: 9000                 # mm/min
    homing_lift: 10            # the z_hop of [safe_z_home]; 0 if Z homes upward

camera:
  driver: usb
  usb:
    device: /dev/v4l/by-id/YOUR-CAMERA
    size: [2592, 1944]
    exposure: 60               # in steps of 0.1 ms
    focus: 115                 # in the camera's own steps

mock:                          # for `jigsaw emulate` only
  lens_height: 250
