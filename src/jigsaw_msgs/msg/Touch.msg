# What lies between the cup and the table, a held piece included.
uint8 NOTHING=0
uint8 ONE_PIECE=1
uint8 STACK=2

uint8 value
