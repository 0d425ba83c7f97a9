"""Every write and business rule. Entry points call these, and hold no rules of their own."""
