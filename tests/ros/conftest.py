from importlib.util import find_spec

# These need ROS's own interpreter and a built workspace; test_workspace.py gives them both.
collect_ignore = [] if find_spec("jigsaw_msgs") else ["sourced"]
