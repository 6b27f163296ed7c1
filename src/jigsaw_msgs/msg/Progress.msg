string phase
uint64 done
uint64 total
