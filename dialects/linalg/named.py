"""MLIR's named `linalg` ops, as data.

Subscripts are written as for `einsum`, with a letter for each loop. A loop that the output lacks is
a reduction. A capital slides a window: `H` is `h * stride + y * dilation`, and likewise `D` with
`z` and `W` with `x`. The loops are in MLIR's order, which decides how sums of floats round.
"""

from dataclasses import dataclass, replace

WINDOW_LOOPS = {"D": "z", "H": "y", "W": "x"}


@dataclass(frozen=True)
class Named:
    """Without subscripts, every operand has the output's shape or is a scalar."""

    body: str
    """A key of the table in `bodies`."""
    inputs: int
    loops: str = ""
    subscripts: str = ""


UNARY = "exp log abs ceil floor negf reciprocal round sqrt rsqrt square tanh erf".split()  # noqa: SIM905
BINARY = "add sub mul div div_unsigned max_signed min_signed max_unsigned min_unsigned powf".split()  # noqa: SIM905
ELEMENTWISE = {**dict.fromkeys(UNARY, 1), **dict.fromkeys(BINARY, 2), "select": 3}
"""The kinds of `linalg.elementwise`, and how many inputs each takes."""

_PRODUCTS = {
    "dot": ("k", "k,k->"),
    "matvec": ("mk", "mk,k->m"),
    "vecmat": ("nk", "k,kn->n"),
    "matmul": ("mnk", "mk,kn->mn"),
    "batch_matvec": ("bmk", "bmk,bk->bm"),
    "batch_vecmat": ("bnk", "bk,bkn->bn"),
    "batch_matmul": ("bmnk", "bmk,bkn->bmn"),
    "batch_reduce_matmul": ("bmnk", "bmk,bkn->mn"),
    "mmt4d": ("mnkpqr", "mkpr,nkqr->mnpq"),
    "batch_mmt4d": ("bmnkpqr", "bmkpr,bnkqr->bmnpq"),
    "conv_1d": ("wx", "W,x->w"),
    "conv_2d": ("hwyx", "HW,yx->hw"),
    "conv_3d": ("dhwzyx", "DHW,zyx->dhw"),
    "conv_1d_ncw_fcw": ("nfwcx", "ncW,fcx->nfw"),
    "conv_1d_nwc_wcf": ("nwfxc", "nWc,xcf->nwf"),
    "conv_2d_nchw_fchw": ("nfhwcyx", "ncHW,fcyx->nfhw"),
    "conv_2d_nhwc_fhwc": ("nhwfyxc", "nHWc,fyxc->nhwf"),
    "conv_2d_nhwc_hwcf": ("nhwfyxc", "nHWc,yxcf->nhwf"),
    "conv_2d_ngchw_fgchw": ("ngfhwcyx", "ngcHW,fgcyx->ngfhw"),
    "conv_2d_ngchw_gfchw": ("ngfhwcyx", "ngcHW,gfcyx->ngfhw"),
    "conv_2d_nhwgc_gfhwc": ("nhwgfyxc", "nHWgc,gfyxc->nhwgf"),
    "conv_3d_ncdhw_fcdhw": ("nfdhwczyx", "ncDHW,fczyx->nfdhw"),
    "conv_3d_ndhwc_dhwcf": ("ndhwfzyxc", "nDHWc,zyxcf->ndhwf"),
    "depthwise_conv_1d_ncw_cw": ("nwcx", "ncW,cx->ncw"),
    "depthwise_conv_1d_nwc_wc": ("nwcx", "nWc,xc->nwc"),
    "depthwise_conv_1d_nwc_wcm": ("nwcmx", "nWc,xcm->nwcm"),
    "depthwise_conv_2d_nchw_chw": ("nhwcyx", "ncHW,cyx->nchw"),
    "depthwise_conv_2d_nhwc_hwc": ("nhwcyx", "nHWc,yxc->nhwc"),
    "depthwise_conv_2d_nhwc_hwcm": ("nhwcmyx", "nHWc,yxcm->nhwcm"),
    "depthwise_conv_3d_ncdhw_cdhw": ("ndhwzyxc", "ncDHW,czyx->ncdhw"),
    "depthwise_conv_3d_ndhwc_dhwc": ("ndhwzyxc", "nDHWc,zyxc->ndhwc"),
    "depthwise_conv_3d_ndhwc_dhwcm": ("ndhwmzyxc", "nDHWc,zyxcm->ndhwcm"),
}
"""Sums of products: the loops and the subscripts."""

_QUANTIZED = """quantized_matmul quantized_batch_matmul conv_2d_nchw_fchw_q conv_2d_nhwc_fhwc_q
    conv_2d_nhwc_hwcf_q conv_2d_ngchw_gfchw_q conv_2d_nhwgc_gfhwc_q conv_3d_ndhwc_dhwcf_q
    depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm_q"""
"""The same, with a zero point for each factor as two more inputs."""

_POOLS = {
    "ncw": ("ncwx", "ncW,x->ncw", "sum max"),
    "nwc": ("nwcx", "nWc,x->nwc", "sum max min max_unsigned min_unsigned"),
    "nchw": ("nchwyx", "ncHW,yx->nchw", "sum max"),
    "nhwc": ("nhwcyx", "nHWc,yx->nhwc", "sum max min max_unsigned min_unsigned"),
    "ndhwc": ("ndhwczyx", "nDHWc,zyx->ndhwc", "sum max min"),
}
"""By layout: the loops, the subscripts, and the ways to pool."""


def _described() -> dict[str, Named]:
    named = {kind.removesuffix("_signed"): Named(kind, n) for kind, n in ELEMENTWISE.items()}
    del named["max_unsigned"], named["min_unsigned"]  # Only `linalg.elementwise` has these.
    named |= {"copy": Named("copy", 1), "fill": Named("copy", 1), "contract": Named("product", 2)}
    named["fill_rng_2d"] = Named("random", 3, "mn", ",,->mn")
    named |= {name: Named("product", 2, *row) for name, row in _PRODUCTS.items()}
    for name in _QUANTIZED.split():
        plain = named[name.removeprefix("quantized_").removesuffix("_q")]
        subscripts = plain.subscripts.replace("->", ",,->")
        named[name] = replace(plain, body="quantized", inputs=4, subscripts=subscripts)
    for layout, (loops, subscripts, ways) in _POOLS.items():
        for way in ways.split():
            named[f"pooling_{layout}_{way}"] = Named(f"pool_{way}", 2, loops, subscripts)
    return {f"linalg.{name}": each for name, each in named.items()}


NAMED = _described()
