import numpy as np
from numpy.typing import NDArray

def run_lstm(
    gates: NDArray[np.float32], weights: NDArray[np.float32], memory: NDArray[np.float32]
) -> NDArray[np.float32]: ...
def step_lstm(gates: NDArray[np.float32], memories: NDArray[np.float32]) -> NDArray[np.float32]: ...
