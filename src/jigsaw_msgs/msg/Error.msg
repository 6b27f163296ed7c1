# How a request ended. Codes from 100 are machine faults.
uint16 NONE=0
uint16 INTERNAL=1
uint16 BAD_INPUT=2
uint16 CANCELLED=3
uint16 TIMEOUT=100
uint16 DISCONNECTED=101
uint16 GARBLED_REPLY=102
uint16 CONTROLLER_ERROR=103
uint16 CONTROLLER_RESET=104
uint16 SOFT_STOP=105
uint16 EMERGENCY_STOP=106
uint16 ALARM=107
uint16 OUT_OF_RANGE=108
uint16 NOT_HOMED=109
uint16 UNSAFE_MOVE=110
uint16 CAMERA=111
uint16 BUSY=112
uint16 STORAGE=113
uint16 NODE_LOST=114
uint16 STOPPED=115
uint16 MEMORY=116
uint16 BAD_RESULT=117

uint16 code
string message  # one line that names the cause and, where known, the fix
