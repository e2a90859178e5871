"""Check the grading: review sheets, calibration and the weights of claims."""
