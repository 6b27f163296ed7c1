# The simulated machine: the reference robot's table, heights and speeds. Millimetres and seconds.
# A mock job shrinks both areas to the puzzle, and enlarges the table for one that would not fit.

travel:
  x: [0, 1545]
  y: [0, 3145]
  z: [-8.4, 161.5]

staging:
  x: [5, 1420]
  y: [1280, 2345]

assembly:
  x: [5, 1420]
  y: [455, 1273]

heights:
  photo: 161.5
  travel: 6.3  # carries a piece over two others
  hop: 4.1
  press: 0.3

piece_size: 45
piece_thickness: 1.9
calibration: mock-calibration.yaml
