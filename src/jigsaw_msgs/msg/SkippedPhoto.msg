string photo
string reason
