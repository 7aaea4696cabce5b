header:
  stamp:
    sec: 3
    nanosec: 0
  frame_id: map
data:
- 1
- 2
- 3
doubles:
- 1.5
- -2.0
flags:
- true
- false
shorts:
- -2
label: it's
dense:
- weight: 1.0
  id: 5
  cell:
  - 6
  - 7
wide: añ😀
skewed:
- low: 1
  high: 2
  value: 1.0e-05
names:
- a, b
- c
tailed:
- value: 1.0e+16
  tag: 9
- value: 0.0
  tag: 0
pair:
- ''
- 'yes'
wides:
- é
nothings:
- {}
entries:
- key: 'a: b'
  values:
  - 0.10000000149011612
octets:
- "\0"
- A
set_defaults: 4
