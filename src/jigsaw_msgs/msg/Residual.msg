# One error that a calibration leaves, in metres.
string name
float64 value
float64 limit
