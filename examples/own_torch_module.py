"""
Explain your own torch module
=============================

Here the module is a bidirectional LSTM on packed sequences.
"""

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from skxai import LRPExplainer, TorchTextModel
from skxai.datasets import make_reviews
from skxai.display import plot_heatmap, print_heatmap


def tokenize(text):
    return text.lower().replace(",", " ").replace(".", " ").split()


class Net(nn.Module):
    def __init__(self, n_words):
        super().__init__()
        self.embedding = nn.Embedding(n_words, 16)
        self.lstm = nn.LSTM(16, 16, bidirectional=True, batch_first=True)
        self.head = nn.Linear(32, 2)

    def forward(self, ids, lengths):
        packed = pack_padded_sequence(self.embedding(ids), lengths, True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return self.head(states.sum(dim=1) / lengths[:, None])


reviews = make_reviews(2000, random_state=0)  # generated
words = sorted({word for text in reviews.data for word in tokenize(text)})
vocabulary = {word: index for index, word in enumerate(words)}
documents = [torch.tensor([vocabulary[word] for word in tokenize(text)]) for text in reviews.data]
ids, lengths = pad_sequence(documents, batch_first=True), torch.tensor([len(d) for d in documents])
labels = torch.from_numpy(reviews.target == "positive").long()

torch.manual_seed(0)
net = Net(len(words))
optimizer = torch.optim.Adam(net.parameters(), lr=0.01)
for rows in torch.randint(len(ids), (250, 64)):
    optimizer.zero_grad()
    nn.functional.cross_entropy(net(ids[rows], lengths[rows]), labels[rows]).backward()
    optimizer.step()

# This is all that skxai needs.
model = TorchTextModel(
    net,
    vocabulary,
    tokenizer=tokenize,
    classes=["negative", "positive"],
    forward=lambda net, ids, lengths: net(ids, lengths),
)
[why] = (
    LRPExplainer(model).fit(reviews.data).explain(["The cast was good, but the plot was awful."])
)
print_heatmap(why)
plot_heatmap(why)
