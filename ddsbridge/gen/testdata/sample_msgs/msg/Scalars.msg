# One of each number, in an order that needs padding.

uint8 LOW=1  # the lowest level
int64 FLOOR=-9223372036854775808
string GREETING="say \"hi\""
float32 CEILING=inf

bool flag true
float64 ratio -0.5
byte octet 0xff
int16 small -300
char letter 65
float32 gain 0.1
int8 tiny -8
uint64 huge 18446744073709551615
uint8 level
int32 medium
uint16 port
int64 large
uint32 count
