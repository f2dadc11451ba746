//! Calls that must be refused.

use pointmill::{Engine, ErrorKind};

use crate::case::Call;
use crate::output::Refusal;
use crate::problems::BadCall;

/// One more than a call takes.
pub(super) const TOO_MANY: usize = 1 << 31;

pub(super) fn refused<R>(
    kind: ErrorKind,
    message: &str,
    call: impl Fn(&Engine) -> pointmill::Result<R> + 'static,
) -> Call {
    bad_call(Refusal { kind, message: message.into() }, false, call)
}

fn bad_call<R>(
    expected: Refusal,
    needs_f64: bool,
    call: impl Fn(&Engine) -> pointmill::Result<R> + 'static,
) -> Call {
    let call = Box::new(move |engine: &Engine| call(engine).map(drop));
    Call::new("refused", BadCall { expected, needs_f64, call })
}

/// A call that needs f64, and whose arrays' contents break a rule.
pub(super) fn invalid_with_f64<R>(
    message: &str,
    call: impl Fn(&Engine) -> pointmill::Result<R> + 'static,
) -> Call {
    bad_call(Refusal::invalid(message), true, call)
}

/// A call whose parameters break a rule.
pub(super) fn invalid<R>(
    message: &str,
    call: impl Fn(&Engine) -> pointmill::Result<R> + 'static,
) -> Call {
    refused(ErrorKind::InvalidArgument, message, call)
}

/// A call with `amount`, such as `2147483648 points`, past the limit on counts.
pub(super) fn too_many<R>(
    amount: &str,
    call: impl Fn(&Engine) -> pointmill::Result<R> + 'static,
) -> Call {
    let message = format!("{amount} are more than the 2147483647 that one call allows");
    refused(ErrorKind::TooLarge, &message, call)
}

/// A view of any shape that takes no memory.
pub(super) fn repeated<T, D: ndarray::Dimension>(
    value: &T,
    shape: impl ndarray::IntoDimension<Dim = D>,
) -> ndarray::ArrayView<'_, T, D> {
    use ndarray::ShapeBuilder;
    let shape = shape.into_dimension();
    let strides = D::zeros(shape.ndim());
    ndarray::ArrayView::from_shape(shape.strides(strides), std::slice::from_ref(value))
        .expect("strides of 0 reach one element")
}
