"""What a mock job adds to its folder. Naming these loads none of the simulator."""

TABLE_FOLDER = "mock"
SAVED_MACHINE = f"{TABLE_FOLDER}/machine.yaml"
VERDICT_NAME = "mock.json"
BEFORE_NAME, AFTER_NAME = "before.jpg", "after.jpg"
MOCK_FILES = TABLE_FOLDER, VERDICT_NAME, BEFORE_NAME, AFTER_NAME
