"""The mock's calibration target, and calibrations made from or judged against its hidden truth."""
