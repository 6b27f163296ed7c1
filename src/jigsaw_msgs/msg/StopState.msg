bool stopped  # nothing moves until a person resumes, and the machine is homed again
Error cause
