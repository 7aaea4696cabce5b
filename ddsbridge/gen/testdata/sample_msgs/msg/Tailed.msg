# Padded at its end in memory only.
float64 value
uint8 tag
