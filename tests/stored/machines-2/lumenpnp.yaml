# Opulo's LumenPnP with its left nozzle. Travel and the Z axis are from Marlin's example configuration for its
# REV4 board; speeds, codes and the camera's offset are from the OpenPnP machine.xml in opulo-inc/lumenpnp.
#
# It needs a flat plate over its feeders, a suction cup on the nozzle, and a camera that sees 70 mm or more
# each way: its own top camera sees too little for a piece. The height of your plate is in no configuration,
# so let `jigsaw init` measure it, or correct `origin` before any move.

travel:                        # no move goes outside this
  x: [0, 433]
  y: [0, 487]
  z: [-3, 21.5]                # the top is Z31.5, where both nozzles are level; above it the right one sinks

staging:                       # where the loose pieces lie
  x: [10, 423]
  y: [255, 477]

assembly:                      # where the puzzle is built
  x: [10, 423]
  y: [45, 250]

heights:
  photo: 21.5
  travel: 8                    # carries a piece clear of the others
  hop: 4                       # between tries at seating a piece
  press: 0.3                   # for picking and placing

piece_size: 45                 # the largest piece, from tab tip to tab tip
piece_thickness: 1.9
camera_offset: [22.7, 67.0]    # for a camera in the top camera's mount
calibration: lumenpnp-calibration.yaml  # beside this file; `jigsaw calibrate machine` measures it

speeds:
  xy_speed: 200
  xy_acceleration: 1000
  z_speed: 200
  z_acceleration: 1000
  turn_degrees_per_second: 200
  vacuum_dwell: 0.8            # for the cup to seal (assumed)

controller:
  driver: marlin
  marlin:
    port: /dev/serial/by-id/YOUR-BOARD
    origin: [0, 0, 10]         # Z10 for the plate is assumed
    turn_axis: a
    vacuum_on: [M106 P1 S255, M106]  # the valve and the pump
    vacuum_off: [M107 P1, M107]
    feed: 12000                # mm/min
    homing_lift: 0             # its own homing ends at Z31.5
    # Its pressure sensor. Send these lines with the cup open and then covered, and put the covered range here.
    # vacuum_gauge:
    #   query: [M260 A112 B1 S1, M260 A109, M260 B48, M260 B10, M260 S1, M260 A109 B6 S1, M261 A109 B1 S2]
    #   label: "data:"
    #   sealed: [LEAST, GREATEST]

camera:
  driver: usb
  usb:
    device: /dev/v4l/by-id/YOUR-CAMERA
    size: [2592, 1944]
    exposure: 112              # in steps of 0.1 ms

mock:                          # for `jigsaw emulate` only
  lens_height: 150
