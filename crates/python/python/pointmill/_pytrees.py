"""Making results known to PyTorch, as pytrees and to ``torch.load``, once a program uses it."""

from functools import partial
from typing import Any, TypeAlias

NODES: list[type] = []
"""The result classes that are not registered yet."""
PICKLED: list[type] = []
"""Other classes that their pickles hold."""

# The names of a node's children, and its other fields with their values.
_Context: TypeAlias = tuple[tuple[str, ...], tuple[tuple[str, Any], ...]]


def register() -> None:
    from torch.fx._pytree import register_pytree_flatten_spec
    from torch.serialization import add_safe_globals
    from torch.utils import _pytree

    add_safe_globals([*NODES, *PICKLED])
    while NODES:
        node = NODES.pop()
        _pytree.register_pytree_node(
            node,
            _flatten,
            partial(_unflatten, node),
            flatten_with_keys_fn=partial(_flatten_with_keys, _pytree.GetAttrKey),
            serialized_type_name=f"{node.__module__}.{node.__name__}",
            to_dumpable_context=list,
            from_dumpable_context=lambda lists: (tuple(lists[0]), tuple(map(tuple, lists[1]))),
        )
        # Exported programs of older versions flatten their inputs with this.
        register_pytree_flatten_spec(node, lambda value, _: _flatten(value)[0])


def _flatten(value: Any) -> tuple[list[Any], _Context]:
    leaves = value._leaves()
    others = [name for name in value.__dataclass_fields__ if name[0] != "_" and name not in leaves]
    constants = tuple((name, getattr(value, name)) for name in others)
    return list(leaves.values()), (tuple(leaves), constants)


def _flatten_with_keys(key: Any, value: Any) -> tuple[list[Any], _Context]:
    leaves, context = _flatten(value)
    return list(zip(map(key, context[0]), leaves, strict=True)), context


def _unflatten(node: type, leaves: Any, context: _Context) -> Any:
    names, constants = context
    return node(**dict(zip(names, leaves, strict=True)), **dict(constants))
