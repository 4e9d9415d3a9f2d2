"""The ready-made models."""

from typing import Any

from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC, LinearSVR

from skxai._tasks import TASKS
from skxai._text import TokenizerChoice
from skxai._utils import check_choice
from skxai.models._encoder import WordEncoder
from skxai.models._multilabel import MultiLabelClassifier
from skxai.models._sentences import SentenceEncoder
from skxai.models._vectorizer import WordVectorizer
from skxai.models._vectors import Embeddings


def make_svm(
    *,
    task: str = "classification",
    max_tokens: int | None = None,
    tokenizer: TokenizerChoice = "words",
    lowercase: bool = True,
    C: float = 1.0,
    random_state: Any = None,
) -> Pipeline:
    """Make a linear support vector machine on TF-IDF features, with the logarithm of counts.

    Parameters
    ----------
    task : {"classification", "regression", "multilabel"}, default="classification"
        Whether each document has one label, one number, or any number of labels. In the last case
        `y` is a list of lists of labels, or an indicator array or DataFrame.
    max_tokens : int or None, default=None
        Read only this many words of each document, or of each of its segments. None reads all.
    tokenizer : {"words", "nltk"} or callable, default="words"
        ``"words"`` takes runs of letters and digits in any script, and emoji. ``"nltk"`` is the
        preprocessing of Arras et al. A function maps a string to its words.
    lowercase : bool, default=True
        Whether to ignore letter case.
    C : float, default=1.0
        The inverse strength of regularisation.
    random_state : int, RandomState instance or None, default=None
        Makes training repeatable.

    Returns
    -------
    Pipeline
        The steps ``"tfidf"`` (:class:`WordVectorizer`) and ``"svm"`` (``LinearSVC``,
        ``LinearSVR``, or a :class:`MultiLabelClassifier` of ``LinearSVC``).

    Examples
    --------
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["a good film", "a bad film"], ["pos", "neg"])
    >>> svm.predict(["Good!"]).tolist()
    ['pos']
    """
    check_choice("task", task, list(TASKS))
    if task == "classification":
        svm = LinearSVC(C=C, random_state=random_state)
    elif task == "multilabel":
        svm = MultiLabelClassifier(LinearSVC(C=C, random_state=random_state))
    else:
        # liblinear penalises the intercept too, unless it is scaled up; ratings are seldom near 0.
        svm = LinearSVR(
            C=C,
            loss="squared_epsilon_insensitive",
            dual=False,
            intercept_scaling=10.0,
            random_state=random_state,
        )
    tfidf = WordVectorizer(
        tokenizer=tokenizer, lowercase=lowercase, max_tokens=max_tokens, sublinear_tf=True
    )
    return Pipeline([("tfidf", tfidf), ("svm", svm)])


def make_sentence_model(
    encoder: Any = "sentence-transformers/all-MiniLM-L6-v2",
    *,
    task: str = "classification",
    device: str = "cpu",
    random_state: Any = None,
) -> Pipeline:
    """Make a linear model on sentence embeddings. Only that head is trained.

    It needs the ``sentences`` extra, and downloads the encoder when it is first fitted.

    Parameters
    ----------
    encoder : str, path or SentenceTransformer, default="sentence-transformers/all-MiniLM-L6-v2"
        A name on the Hugging Face Hub, a folder, or a loaded model.
    task : {"classification", "regression", "multilabel"}, default="classification"
        Whether each document has one label, one number, or any number of labels. In the last case
        `y` is a list of lists of labels, or an indicator array or DataFrame.
    device : str, default="cpu"
        Where a name or a folder is loaded. A loaded model stays where it is.
    random_state : int, RandomState instance or None, default=None
        Passed to the head, whose default solver is deterministic.

    Returns
    -------
    Pipeline
        The steps ``"encoder"`` (:class:`SentenceEncoder`) and ``"head"`` (``LogisticRegression``,
        ``Ridge``, or a :class:`MultiLabelClassifier` of ``LogisticRegression``).

    Examples
    --------
    >>> from skxai.models import make_sentence_model
    >>> model = make_sentence_model()
    >>> _ = model.fit(["My card is lost", "What is the fee?"], ["card", "fee"])  # doctest: +SKIP
    >>> model.predict(["Someone stole my card"]).tolist()  # doctest: +SKIP
    ['card']
    """
    check_choice("task", task, list(TASKS))
    if task == "regression":
        head = Ridge(random_state=random_state)
    else:
        # Vectors of unit length need a far weaker penalty than the default.
        head = LogisticRegression(C=10.0, max_iter=1000, random_state=random_state)
    if task == "multilabel":
        head = MultiLabelClassifier(head)
    return Pipeline([("encoder", SentenceEncoder(encoder, device=device)), ("head", head)])


def make_cnn(
    *,
    task: str = "classification",
    max_tokens: int | None = None,
    tokenizer: TokenizerChoice = "words",
    lowercase: bool = True,
    embeddings: Embeddings | None = None,
    freeze_embeddings: bool = True,
    embedding_dim: int = 100,
    window: int = 2,
    n_filters: int = 800,
    max_epochs: int = 20,
    early_stopping: bool = True,
    device: str = "cpu",
    random_state: Any = None,
) -> Pipeline:
    """Make a convolutional network: convolution, ReLU, maximum over positions, linear layer.

    Parameters
    ----------
    task : {"classification", "regression", "multilabel"}, default="classification"
        Whether each document has one label, one number, or any number of labels. In the last case
        `y` is a list of lists of labels, or an indicator array or DataFrame.
    max_tokens : int or None, default=None
        Read only this many words of each document, or of each of its segments. None reads all.
    tokenizer : {"words", "nltk"} or callable, default="words"
        ``"words"`` takes runs of letters and digits in any script, and emoji. ``"nltk"`` is the
        preprocessing of Arras et al. A function maps a string to its words.
    lowercase : bool, default=True
        Whether to ignore letter case.
    embeddings : path, mapping of str to vector, or None, default=None
        Pretrained word vectors; a file may be word2vec, GloVe or fastText ``.vec``. Words that
        training never saw keep their vectors. None learns vectors from scratch.
    freeze_embeddings : bool, default=True
        Whether pretrained vectors stay fixed. Words without one are then unknown to the model.
        Otherwise the vectors are fine-tuned, at 3% of the learning rate.
    embedding_dim : int, default=100
        The size of vectors learned from scratch. It is ignored for pretrained ones.
    window : int, default=2
        Words that a filter sees at once.
    n_filters : int, default=800
        The number of filters.
    max_epochs : int, default=20
        Passes over the training data.
    early_stopping : bool, default=True
        Hold out a tenth of the documents (at most 500), stop when the loss on them no longer
        falls, and keep the best epoch. With fewer than 500 documents, none is held out.
    device : str, default="cpu"
        The torch device, such as ``"cuda"``.
    random_state : int, RandomState instance or None, default=None
        Makes training repeatable. torch's global generator is left as it was.

    Returns
    -------
    Pipeline
        The steps ``"encoder"`` (:class:`WordEncoder`) and ``"net"`` (:class:`NetClassifier`,
        :class:`NetRegressor` or :class:`NetMultiLabelClassifier`, around :class:`CNNModule`).

    Examples
    --------
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_cnn
    >>> reviews = make_reviews(300, random_state=0)  # generated
    >>> cnn = make_cnn(n_filters=50, random_state=0).fit(reviews.data, reviews.target)
    >>> cnn.predict(["The acting was superb."]).tolist()
    ['positive']
    """
    from skxai.models._neural import CNNModule

    encoder = WordEncoder(
        tokenizer=tokenizer,
        lowercase=lowercase,
        max_tokens=max_tokens,
        embeddings=embeddings,
        freeze_embeddings=freeze_embeddings,
        embedding_dim=embedding_dim,
    )
    return _network_pipeline(
        task,
        encoder,
        module=CNNModule,
        module__window=window,
        module__n_filters=n_filters,
        max_epochs=max_epochs,
        early_stopping=early_stopping,
        device=device,
        random_state=random_state,
    )


def make_lstm(
    *,
    task: str = "classification",
    max_tokens: int | None = None,
    tokenizer: TokenizerChoice = "words",
    lowercase: bool = True,
    embeddings: Embeddings | None = None,
    freeze_embeddings: bool = True,
    embedding_dim: int = 100,
    hidden_size: int = 128,
    n_layers: int = 1,
    bidirectional: bool = False,
    pooling: str = "mean",
    max_epochs: int = 10,
    early_stopping: bool = True,
    device: str = "cpu",
    random_state: Any = None,
) -> Pipeline:
    """Make a recurrent network: LSTM layers, pooling, linear layer.

    Parameters
    ----------
    task : {"classification", "regression", "multilabel"}, default="classification"
        Whether each document has one label, one number, or any number of labels. In the last case
        `y` is a list of lists of labels, or an indicator array or DataFrame.
    max_tokens : int or None, default=None
        Read only this many words of each document, or of each of its segments. None reads all.
    tokenizer : {"words", "nltk"} or callable, default="words"
        ``"words"`` takes runs of letters and digits in any script, and emoji. ``"nltk"`` is the
        preprocessing of Arras et al. A function maps a string to its words.
    lowercase : bool, default=True
        Whether to ignore letter case.
    embeddings : path, mapping of str to vector, or None, default=None
        Pretrained word vectors; a file may be word2vec, GloVe or fastText ``.vec``. Words that
        training never saw keep their vectors. None learns vectors from scratch.
    freeze_embeddings : bool, default=True
        Whether pretrained vectors stay fixed. Words without one are then unknown to the model.
        Otherwise the vectors are fine-tuned, at 3% of the learning rate.
    embedding_dim : int, default=100
        The size of vectors learned from scratch. It is ignored for pretrained ones.
    hidden_size : int, default=128
        Units in each layer and direction.
    n_layers : int, default=1
        The number of stacked layers.
    bidirectional : bool, default=False
        Whether each layer also reads backwards.
    pooling : {"last", "max", "mean", "sum"}, default="mean"
        How the top layer's states become one vector. ``"max"`` lets a few words decide even
        in a long text, which suits topics. ``"sum"`` lets the model see a document's
        length, which matters for scoring essays.
    max_epochs : int, default=10
        Passes over the training data.
    early_stopping : bool, default=True
        Hold out a tenth of the documents (at most 500), stop when the loss on them no longer
        falls, and keep the best epoch. With fewer than 500 documents, none is held out.
    device : str, default="cpu"
        The torch device, such as ``"cuda"``.
    random_state : int, RandomState instance or None, default=None
        Makes training repeatable. torch's global generator is left as it was.

    Returns
    -------
    Pipeline
        The steps ``"encoder"`` (:class:`WordEncoder`) and ``"net"`` (:class:`NetClassifier`,
        :class:`NetRegressor` or :class:`NetMultiLabelClassifier`, around :class:`LSTMModule`).

    Examples
    --------
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_lstm
    >>> reviews = make_reviews(200, random_state=0)  # generated
    >>> lstm = make_lstm(hidden_size=16, max_epochs=2, random_state=0)
    >>> lstm.fit(reviews.data, reviews.target).predict_proba(["A dull plot."]).shape
    (1, 2)
    """
    from skxai.models._neural import LSTMModule

    encoder = WordEncoder(
        tokenizer=tokenizer,
        lowercase=lowercase,
        max_tokens=max_tokens,
        embeddings=embeddings,
        freeze_embeddings=freeze_embeddings,
        embedding_dim=embedding_dim,
    )
    return _network_pipeline(
        task,
        encoder,
        module=LSTMModule,
        module__hidden_size=hidden_size,
        module__n_layers=n_layers,
        module__bidirectional=bidirectional,
        module__pooling=pooling,
        lr=3e-3,
        max_epochs=max_epochs,
        early_stopping=early_stopping,
        device=device,
        random_state=random_state,
    )


def _network_pipeline(task: str, encoder: WordEncoder, **settings: Any) -> Pipeline:
    from skxai.models._neural import NetClassifier, NetMultiLabelClassifier, NetRegressor

    check_choice("task", task, list(TASKS))
    settings["optimizer__weight_decay"] = 0.05
    if task == "classification":
        net = NetClassifier(criterion__label_smoothing=0.05, **settings)
    elif task == "multilabel":
        net = NetMultiLabelClassifier(**settings)
    else:
        net = NetRegressor(**settings)
    return Pipeline([("encoder", encoder), ("net", net)])
