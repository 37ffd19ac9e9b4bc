def predict():
    pass


def explain():
    pass


def walkthrough():
    pass
