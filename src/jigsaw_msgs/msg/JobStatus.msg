string IDLE="idle"
string HOMING="homing"
string INSPECTING="inspecting"
string SCANNING="scanning"
string SOLVING="solving"
string MEASURING="measuring"
string ASSEMBLING="assembling"
string CHECKING="checking"
string RECOVERING="recovering"
string PAUSED="paused"
string DONE="done"
string STOPPED="stopped"  # stopped, cancelled or failed; the job can be resumed

string phase
uint64 done
uint64 total
float64 seconds_left  # of this phase, by the machine's clock; NaN if unknown
string notice  # the latest thing that went wrong
string out  # the job's folder
bool simulated
