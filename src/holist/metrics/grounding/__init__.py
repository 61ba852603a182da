"""Whether replies keep to their passages, and decline when those hold no answer."""
