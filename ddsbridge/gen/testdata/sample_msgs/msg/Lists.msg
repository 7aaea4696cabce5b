std_msgs/Header header
uint8[] data
float64[] doubles [1.5, -2]
bool[<=4] flags
int16[<=3] shorts
string<=8 label "it's"
Dense[] dense
wstring wide "añ😀"
Skewed[] skewed
string[] names ["a, b", 'c']
Tailed[<=5] tailed
string<=4[2] pair
wstring<=3[] wides
Nothing[] nothings
Entry[] entries
byte[] octets
uint8 set_defaults
