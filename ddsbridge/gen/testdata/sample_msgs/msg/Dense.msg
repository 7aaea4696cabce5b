# The same in memory and in CDR.
float64 weight 1
int32 id
int16[2] cell
