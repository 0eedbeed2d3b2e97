"""Chess on python-chess: play White for thirty moves against an opponent that takes what it can.

The actor `greedy` reads only the moves' texts. The thinker `search` looks at the board.
"""

import math
from random import Random
from typing import Any

import chess

from system_switch.harness import Answered, FakeActor, FakeThinker, Option, Question, pick
from system_switch.thinker import Situation

TASK = "You play White in a game of chess. Win material, and do not lose any."
MOVES = 30
VALUES = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9, "king": 0}
MATE = 40
State = dict[str, Any]


def initial(case: dict[str, Any]) -> State:
    return {"fen": case.get("fen", chess.STARTING_FEN), "seed": case.get("seed", 0), "moves": []}


def questions(state: State) -> list[object]:
    board = chess.Board(state["fen"])
    if board.is_game_over() or len(state["moves"]) >= 2 * MOVES:
        return []
    moves = list(board.legal_moves)
    # In a fixed order, a cut by priority would always drop the same pieces' quiet moves.
    Random(f"{state['seed']} {state['fen']}").shuffle(moves)
    options = [Option(move.uci(), describe(board, move), gain(board, move)) for move in moves]
    return [pick("move", "Which move is best for White?", options)]


def transition(state: State, answers: dict[str, Answered]) -> State:
    board = chess.Board(state["fen"])
    board.push_uci(answers["move"].choice)
    if not board.is_game_over():
        replies = list(board.legal_moves)
        Random(f"{state['seed']} {board.fen()}").shuffle(replies)
        board.push(max(replies, key=lambda move: gain(board, move)))
    played = [move.uci() for move in board.move_stack]
    return {**state, "fen": board.fen(), "moves": state["moves"] + played}


def view(state: State) -> str:
    return f"{state['fen']}\nWhite is in capitals:\n{chess.Board(state['fen'])}"


def outcome(state: State) -> dict[str, Any]:
    board = chess.Board(state["fen"])
    return {"result": board.result(), "lead": lead(board)}


def describe(board: chess.Board, move: chess.Move) -> str:
    squares = f"{chess.square_name(move.from_square)} to {chess.square_name(move.to_square)}"
    taken = f", takes {name_at(board, move.to_square)}" if board.is_capture(move) else ""
    becomes = f", becomes a {chess.piece_name(move.promotion)}" if move.promotion else ""
    return f"{name_at(board, move.from_square)} {squares}{taken}{becomes}"


def name_at(board: chess.Board, square: chess.Square) -> str:
    """A capture on an empty square is en passant."""
    return chess.piece_name(board.piece_type_at(square) or chess.PAWN)


def gain(board: chess.Board, move: chess.Move) -> int:
    return VALUES[name_at(board, move.to_square)] if board.is_capture(move) else 0


def lead(board: chess.Board) -> int:
    """White's lead in pawns."""
    if board.is_checkmate():
        return -MATE if board.turn == chess.WHITE else MATE
    return sum(
        VALUES[chess.piece_name(piece.piece_type)] * (1 if piece.color else -1)
        for piece in board.piece_map().values()
    )


def greedy(view: str, question: Question) -> dict[str, float]:
    """Likes a capture by what it takes, less a little for the piece that it risks."""

    def weight(text: str) -> float:
        mover, taken = text.split()[0], text.partition(", takes ")[2].split(",")[0]
        return math.exp(2 * (VALUES[taken] - VALUES[mover] / 3)) * 3 if taken else 1.0

    return {option.key: weight(option.text) for option in question.options}


def search(situation: Situation) -> str:
    """The move that gains most once Black has made its best capture."""
    board = chess.Board(situation.scene.state.partition("\n")[0])

    def worth(option: Option) -> int:
        move = chess.Move.from_uci(option.key)
        won = gain(board, move)
        board.push(move)
        lost = max((gain(board, reply) for reply in board.generate_legal_captures()), default=0)
        won += MATE * board.is_checkmate()
        board.pop()
        return won - lost

    return max(situation.scene.menu, key=worth).key


ACTORS = {"greedy": lambda: FakeActor(greedy, name="greedy", threshold=0.5)}
THINKERS = {"search": lambda: FakeThinker(search, name="search")}
