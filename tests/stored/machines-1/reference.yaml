# The reference robot: a ClearCore gantry, an Arduino Due gripper and an Android phone.
# Copy this file and edit the copy. Lengths are millimetres and times seconds. x and y are where the cup's
# axis is, from the homing corner; z is the free-hanging cup's height above the table.

travel:                        # no move goes outside this
  x: [0, 1545]
  y: [0, 3145]
  z: [-8.4, 161.6]             # the firmware's 0 to 136000 counts

staging:                       # where the loose pieces lie
  x: [5, 1420]
  y: [1280, 2345]

assembly:                      # where the puzzle is built
  x: [5, 1420]
  y: [455, 1273]

heights:
  photo: 161.6
  travel: 10.35                # carries a piece clear of the others
  hop: 4.1                     # between tries at seating a piece
  press: 0.35                  # for picking and placing

piece_size: 45                 # the largest piece, from tab tip to tab tip
piece_thickness: 1.9
camera_offset: [-153.6, -14.3] # the middle of a photo from the cup, by ruler, to 3 mm
calibration: reference-calibration.yaml  # beside this file; `jigsaw calibrate machine` measures it

speeds:
  vacuum_dwell: 1.0            # for the cup to seal

controller:
  driver: clearcore
  clearcore:
    gantry_port: usb:2890:8022   # a USB id, or a device such as /dev/serial/by-id/...
    gripper_port: usb:2341:003D
    xy_counts_per_mm: 256.84
    z_counts_per_mm: 800         # not published: this makes the robot's pieces 1.9 mm thick, so measure yours
    table_z_counts: 6720         # Z at which the free cup just touches the table
    turn_counts_per_degree: 182  # as the robot's own software has it; 182.044 is exact
    blind_lift_jogs: 2           # of 8 mm each, to lift the head before the first homing after power-up

camera:
  driver: adb
  settle: 0.25                 # for the head to stop shaking
  adb:                         # a Samsung Galaxy S24; set Pro mode, and manual focus and exposure, on the phone
    activity: com.sec.android.app.camera/com.sec.android.app.camera.Camera
    shutter: [534, 2006]       # where to tap
    setup_taps: [[676, 1433]]  # after opening the app: the 5x lens
    delete_photos: false       # true removes each photo that the robot takes, once fetched, and no other
