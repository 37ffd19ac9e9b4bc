import keras
from keras import layers

STOP = open("stop.txt").read().split()


def clean(text):
    return " ".join(word for word in text.split() if word not in STOP)


def lstm(vocab_size, embedding_dim=3):
    recurrent = [layers.Embedding(vocab_size, embedding_dim), layers.LSTM(2)]
    return keras.Sequential([*recurrent, layers.Dense(1, "sigmoid")])
