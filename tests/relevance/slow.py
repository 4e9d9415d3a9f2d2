"""LRP written from the formulas, one unit and one input at a time."""

import numpy as np


def sign(z):
    return 1.0 if z >= 0 else -1.0


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def dense(x, weight, bias, relevance, eps, d):
    shares = np.zeros(len(x))
    for j in range(len(weight)):
        z = weight[j] @ x + bias[j]
        for i in range(len(x)):
            numerator = x[i] * weight[j, i] + d * (bias[j] + eps * sign(z)) / len(x)
            shares[i] += relevance[j] * numerator / (z + eps * sign(z))
    return shares


def convolution(x, weight, bias, relevance, eps, d):
    """Take x (length, E), weight (filters, E, window) and relevance (positions, filters)."""
    window, shares = weight.shape[2], np.zeros_like(x)
    flat = weight.transpose(0, 2, 1).reshape(len(weight), -1)
    for t in range(len(x) - window + 1):
        inputs = x[t : t + window].ravel()
        shares[t : t + window] += dense(inputs, flat, bias, relevance[t], eps, d).reshape(
            window, -1
        )
    return shares


def cnn(x, weight, bias, head, head_bias, target, eps, d):
    window = weight.shape[2]
    responses = np.array(
        [
            np.einsum("fek,ke->f", weight, x[t : t + window]) + bias
            for t in range(len(x) - window + 1)
        ]
    )
    pooled = responses.max(axis=0).clip(0)
    start = (head @ pooled + head_bias) * (np.arange(len(head)) == target)
    winners = responses == responses.max(axis=0)
    relevance = winners / winners.sum(axis=0) * dense(pooled, head, head_bias, start, eps, d)
    return convolution(x, weight, bias, relevance, eps, d)


def lstm(x, w_input, w_output, bias, eps, d):
    """Return the outputs (length, H), and the function from their relevance to that of x."""
    size = w_output.shape[1]
    h, c, gates = [np.zeros(size)], [np.zeros(size)], []
    for x_t in x:
        i, f, g, o = np.split(w_input @ x_t + w_output @ h[-1] + bias, 4)
        gates.append((sigmoid(i), sigmoid(f), np.tanh(g)))
        c.append(sigmoid(f) * c[-1] + sigmoid(i) * np.tanh(g))
        h.append(sigmoid(o) * np.tanh(c[-1]))
    rows = slice(2 * size, 3 * size)
    weight = np.hstack([w_input[rows], w_output[rows]])

    def backward(r_outputs):
        r_x, r_h, r_c = np.zeros_like(x), np.zeros(size), np.zeros(size)
        for t in reversed(range(len(x))):
            i, f, g = gates[t]
            # The cell is a weighted sum of 2 H inputs, with two identity matrices as weights.
            parts, r_cell = np.r_[f * c[t], i * g], r_outputs[t] + r_h + r_c
            twice = np.hstack([np.eye(size)] * 2)
            r_c, r_g = np.split(dense(parts, twice, np.zeros(size), r_cell, eps, d), 2)
            shares = dense(np.r_[x[t], h[t]], weight, bias[rows], r_g, eps, d)
            r_x[t], r_h = shares[: x.shape[1]], shares[x.shape[1] :]
        return r_x

    return np.array(h[1:]), backward


def gru(x, w_input, w_output, b_input, b_output, eps, d):
    """Apply the same rule, with the reset gate as a weight on the old state."""
    size = w_output.shape[1]
    h, gates, rows = [np.zeros(size)], [], slice(2 * size, None)
    for x_t in x:
        (ri, zi, ni), (rh, zh, nh) = (
            np.split(w_input @ x_t + b_input, 3),
            np.split(w_output @ h[-1] + b_output, 3),
        )
        reset, keep = sigmoid(ri + rh), sigmoid(zi + zh)
        gates.append((reset, keep, np.tanh(ni + reset * nh)))
        h.append(keep * h[-1] + (1 - keep) * gates[-1][2])

    def backward(r_outputs):
        r_x, r_h = np.zeros_like(x), np.zeros(size)
        for t in reversed(range(len(x))):
            reset, keep, new = gates[t]
            parts, twice = np.r_[keep * h[t], (1 - keep) * new], np.hstack([np.eye(size)] * 2)
            r_h, r_new = np.split(
                dense(parts, twice, np.zeros(size), r_outputs[t] + r_h, eps, d), 2
            )
            weight = np.hstack([w_input[rows], reset[:, None] * w_output[rows]])
            bias = b_input[rows] + reset * b_output[rows]
            shares = dense(np.r_[x[t], h[t]], weight, bias, r_new, eps, d)
            r_x[t], r_h = shares[: x.shape[1]], r_h + shares[x.shape[1] :]
        return r_x

    return np.array(h[1:]), backward


def total(terms, relevance, eps, d):
    """Share a sum over axis 0. A sum has no bias, so d only decides on the stabiliser."""
    z = terms.sum(axis=0)
    offset = d * eps * np.where(z >= 0, 1, -1)
    return relevance * (terms + offset / len(terms)) / (z + offset)
