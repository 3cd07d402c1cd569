"""The devices on which the Keras backend computes."""

from functools import cache

import keras

_BFLOAT16_CAPABILITY = 8  # NVIDIA's compute capability from Ampere (A100, RTX 30 series) on


@cache
def accelerator() -> str | None:
    """Return the name of the GPU, or None on a CPU."""
    if keras.backend.backend() == "jax":
        import jax

        device = jax.devices()[0]
        return None if device.platform == "cpu" else str(device.device_kind)
    import tensorflow as tf

    return "GPU" if tf.config.list_physical_devices("GPU") else None


def default_precision() -> str:
    """Return mixed bfloat16 if every GPU computes in it, and otherwise float32."""
    capabilities = _compute_capabilities()
    native = capabilities and min(capabilities) >= _BFLOAT16_CAPABILITY
    return "mixed_bfloat16" if native else "float32"


def _compute_capabilities() -> list[int]:
    """Return the major CUDA compute capability of each device, or 0 for one that has none."""
    if keras.backend.backend() == "jax":
        import jax

        versions = (str(getattr(d, "compute_capability", "")) for d in jax.local_devices())
        majors = (version.partition(".")[0] for version in versions)
        return [int(major) if major.isdecimal() else 0 for major in majors]
    import tensorflow as tf

    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return [detail.get("compute_capability", (0, 0))[0] for detail in details]
