uint8 first
Tailed tailed
Nothing nothing
Skewed[2] skewed
bool[3] flags [true, false, true]
Dense[2] dense
Scalars scalars
uint16[3] last
