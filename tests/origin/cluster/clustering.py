"""What the tests of several origins share."""

TEXT = "Thank you for calling, and please stay on the line."
FOR_EVER = 600


def wanted(valkey):
    return set(valkey.client.keys("sayonce:wanted:*"))


def queued(valkey):
    return valkey.client.zcard("sayonce:engine:eleven:queue")


def holds(valkey, word):
    return any(word in key + (valkey.client.dump(key) or b"") for key in valkey.client.scan_iter())
