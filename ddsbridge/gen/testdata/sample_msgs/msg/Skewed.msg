# No padding in memory, but CDR aligns it by its first field.
int32 low
int32 high
float64 value
