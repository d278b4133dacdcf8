# A NumPy array in row-major order.
string dtype  # as in the array interface, such as "<f4"
uint32[] shape
uint8[] data
