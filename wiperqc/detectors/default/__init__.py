"""How the default detector, GAR-DSVDD in several views, is fitted. How it scores is in `wiperqc.scoring`."""
